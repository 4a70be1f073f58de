# The host's tile loops are built once for each vector unit and precision, and chosen at run time. The products of a batch
# must give their bits, and so have the same flags.

TILE_FOLDER := $(BUILD)/obj/stan_math_like/host
for_unit = $(patsubst %,$(TILE_FOLDER)/%_$(1).o,tiles tiles_singles products)

$(TILE_FOLDER)/tiles_%.o $(TILE_FOLDER)/products_%.o: LANGUAGE += -ffp-contract=fast -fno-trapping-math -Wno-psabi
ifeq ($(PROCESSOR),x86_64)
$(call for_unit,avx2): LANGUAGE += -mavx2 -mfma
$(call for_unit,avx512): LANGUAGE += -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma -mprefer-vector-width=512
endif

# These loop over whole gradients, and g++ 12 vectorises a loop of unknown length only when asked.
$(patsubst %,$(BUILD)/obj/stan_math_like/%.o,record/replay replay/batch_replay runtime/batch_plan runtime/plan_runner \
  runtime/plan_steps): LANGUAGE += -fvect-cost-model=dynamic -fno-trapping-math
