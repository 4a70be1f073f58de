# On ARM64, AsmJit goes into the library as one object, so that a model links against nothing more.

ifeq ($(PROCESSOR),aarch64)
$(LIBRARY): $(BUILD)/obj/asmjit.o

$(BUILD)/obj/asmjit.o: | $(PACKAGES)
	@mkdir -p $(@D)
	@$(LD) -r --whole-archive $$($(CXX) -print-file-name=libasmjit.a) -o $@
endif
