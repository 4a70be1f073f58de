# CVODES and IDAS go into the library as one object, so that a model links against nothing more and runs without SUNDIALS.
# Both archives hold SUNDIALS' common parts, so the second gives only the members that these symbols lead to.

IDAS_SYMBOLS := IDACreate IDASetMaxNumSteps IDASetLinearSolver

$(LIBRARY): $(BUILD)/obj/sundials.o

$(BUILD)/obj/sundials.o: make/sundials.mk | $(PACKAGES)
	@mkdir -p $(@D)
	@$(LD) -r --whole-archive $$($(CXX) -print-file-name=libsundials_cvodes.a) --no-whole-archive \
	  $(IDAS_SYMBOLS:%=-u %) $$($(CXX) -print-file-name=libsundials_idas.a) -o $@

# Their time goes to plain loops over the joint state, which -O2 alone leaves scalar.
$(BUILD)/obj/stan_math_like/solvers/ode%.o: private COMPILE += -fvect-cost-model=dynamic
