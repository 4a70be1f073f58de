# The inner loops of dense algebra need fused multiply-adds for half of their speed.
$(BUILD)/obj/stan_math_like/linalg/kernels.o: LANGUAGE += -ffp-contract=fast
