# The runner: the executable and the library that `stanfuse build` copies and attaches a program to.

RUNNER_TABLES := $(BUILD)/obj/runner_tables
RUNNER_ENTRY := $(call objects_in,tools/runner/entry)
RUNNER_KIT := $(BUILD)/lib/stanfuse/runner $(BUILD)/lib/stanfuse/runner.so

all: $(RUNNER_KIT)

$(RUNNER_TABLES)/generator: $(call objects_in,tools/runner/generator) $(COMPILER) $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) $^ $(DEPENDENCY_LIBS) -o $@

# A table is compiled again only when its text changes.
$(RUNNER_TABLES)/%.cpp: $(RUNNER_TABLES)/%.stamp ;
$(RUNNER_TABLES)/%.stamp: $(RUNNER_TABLES)/generator
	@$(EMULATOR) $< $* >$@.part
	@cmp -s $@.part $(@:.stamp=.cpp) || cp $@.part $(@:.stamp=.cpp)
	@mv $@.part $@

$(RUNNER_TABLES)/%.o: $(RUNNER_TABLES)/%.cpp
	@echo "compile the runner's $*"
	@$(COMPILE) -Wno-unused-parameter -c $< -o $@

# The compiler runs once as a model starts, and nearly all the code of rows once for each plan.
$(BUILD)/obj/tools/compiler/%.o: OPT := $(OPT:-O2=-O1)
$(RUNNER_TABLES)/rows.o: private OPT := $(OPT:-O2=-O1)

$(RUNNER): $(patsubst %.cpp,$(BUILD)/obj/%.o,$(wildcard tools/runner/*.cpp)) $(RUNNER_TABLES)/rows.o $(RUNNER_TABLES)/thunks.o
	@rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/lib/stanfuse/runner.so: private ROLE = $(SHARED_MODEL) -Wl,--version-script=$(KIT)/exports.map
$(BUILD)/lib/stanfuse/runner.so: $(BUILD)/lib/stanfuse/exports.map
$(RUNNER_KIT): $(RUNNER_ENTRY) $(RUNNER) $(COMPILER) $(LIBRARY)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(LINK) $(ROLE) $(filter %.o %.a,$^) $(MODEL_LINK) -o $@
