# CVODES goes into the library as one object, so that a model links against nothing more and runs without SUNDIALS.

$(LIBRARY): $(BUILD)/obj/cvodes.o

$(BUILD)/obj/cvodes.o: | $(PACKAGES)
	@mkdir -p $(@D)
	@$(LD) -r --whole-archive $$($(CXX) -print-file-name=libsundials_cvodes.a) -o $@

# Their time goes to plain loops over the joint state, which -O2 alone leaves scalar.
$(BUILD)/obj/stan_math_like/solvers/ode%.o: private COMPILE += -fvect-cost-model=dynamic
