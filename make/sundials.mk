# CVODES goes into the library as one object, so that a model links against nothing more and runs without SUNDIALS.

$(LIBRARY): $(BUILD)/obj/cvodes.o

$(BUILD)/obj/cvodes.o: | $(PACKAGES)
	@mkdir -p $(@D)
	@$(LD) -r --whole-archive $$($(CXX) -print-file-name=libsundials_cvodes.a) -o $@
