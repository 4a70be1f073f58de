# Complex numbers: their tests, the comparison with stanc3's suite, and the benchmark of Fourier transforms.

# The transform needs no recovery of infinities in its products, which would double their cost.
$(BUILD)/obj/stan_math_like/linalg/fourier.o: private COMPILE += -fcx-limited-range
