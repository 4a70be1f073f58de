# The compiler's fuzzer.

FUZZ_SECONDS ?= 60
FUZZ_CXX ?= clang++
FUZZ := $(BUILD)/fuzz
FUZZ_FLAGS := -std=c++20 -I. -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
FUZZ_SOURCES := $(call sources_in,tools/compiler tools/fuzz) $(addprefix stan_math_like/support/,text.cpp near_name.cpp json_writer.cpp)

.PHONY: fuzz

# One translation unit builds several times faster than its files do apart.
$(FUZZ)/compiler: $(FUZZ_SOURCES) $(wildcard tools/compiler/*.hpp tools/compiler/*/*.hpp)
	@mkdir -p $(@D)/corpus
	@printf '#include "%s"\n' $(FUZZ_SOURCES) >$@.cpp
	$(FUZZ_CXX) $(FUZZ_FLAGS) $@.cpp -o $@

fuzz: $(FUZZ)/compiler ## FUZZ_SECONDS=60: feed the compiler mutated programs (needs clang and libclang-rt-dev)
	@cp $(shell find test benchmarks examples -name '*.stan' 2>/dev/null) $(FUZZ)/corpus/
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=10 -artifact_prefix=$(FUZZ)/ $(FUZZ)/corpus
