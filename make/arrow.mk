# FlatBuffers writes and verifies the metadata of Arrow files, through code that its compiler makes. It is headers only.

ARROW_CODE := $(BUILD)/obj/arrow/arrow_generated.hpp
ARROW_USERS := $(addprefix $(BUILD)/obj/stan_math_like/draws/arrow_,reader.o writer.o) $(BUILD)/lint/stan_math_like/draws.tidy

$(ARROW_CODE): stan_math_like/draws/arrow.fbs | $(PACKAGES)
	@flatc --cpp --scoped-enums --filename-ext hpp -o $(@D) $<

$(ARROW_USERS): $(ARROW_CODE)
$(ARROW_USERS): private DEPENDENCY_FLAGS += -isystem $(dir $(ARROW_CODE))
