# The tests of contexts call a compiled Stan program in their own process.
CONTEXT_MODEL := $(BUILD)/test/context/two_sums

$(CONTEXT_MODEL).cpp: test/context/two_sums.stan $(COMMAND)
	@mkdir -p $(@D)
	@$(COMMAND) explain $< --emit cpp >$@

$(CONTEXT_MODEL).o: $(CONTEXT_MODEL).cpp
	@$(CXX) $(LANGUAGE) $(SANITIZE) -w -I. -c $< -o $@

$(BUILD)/test/context.run: $(CONTEXT_MODEL).o
$(BUILD)/test/context.run: private DEPENDENCY_LIBS := $(LIBRARY) $(DEPENDENCY_LIBS)
