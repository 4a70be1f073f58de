# The host's tile loops are built once for each vector unit and precision, and chosen at run time.

TILES := $(BUILD)/obj/stan_math_like/host/tiles_
$(TILES)%.o: LANGUAGE += -ffp-contract=fast -fno-trapping-math -Wno-psabi
ifeq ($(PROCESSOR),x86_64)
$(TILES)avx2.o $(TILES)singles_avx2.o: LANGUAGE += -mavx2 -mfma
$(TILES)avx512.o $(TILES)singles_avx512.o: \
  LANGUAGE += -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma -mprefer-vector-width=512
endif

# These loop over whole gradients, and g++ 12 vectorises a loop of unknown length only when asked.
$(addprefix $(BUILD)/obj/stan_math_like/,record/replay.o runtime/plan_steps.o runtime/plan_runner.o): \
  LANGUAGE += -fvect-cost-model=dynamic -fno-trapping-math
