# test/library runs two compiled Stan programs in its own process, beside the runner, where it can count what they lift and launch.

LIBRARY_MODELS := $(BUILD)/obj/test/models

$(BUILD)/test/writer: $(call objects_in,test/writer) $(COMPILER) $(LIBRARY)
	@mkdir -p $(@D)
	@$(CXX) $(FAST_LINKER) $(SANITIZE) $(LDFLAGS) $^ $(DEPENDENCY_LIBS) -o $@

$(LIBRARY_MODELS)/%.cpp: $(BUILD)/test/writer $(wildcard test/library/*.stan)
	@mkdir -p $(@D)
	@$< $* >$@.part && mv $@.part $@

$(LIBRARY_MODELS)/%.o: $(LIBRARY_MODELS)/%.cpp
	@echo "compile $<"
	@$(CCACHE) $(CXX) $(LANGUAGE) $(SANITIZE) -w -I. -Dmake_model=make_$* -c $< -o $@

$(BUILD)/test/library.run: $(LIBRARY_MODELS)/calls.o $(LIBRARY_MODELS)/loops.o $(RUNNER)
$(BUILD)/test/library.run: private DEPENDENCY_LIBS := $(COMPILER) $(LIBRARY) $(DEPENDENCY_LIBS)
