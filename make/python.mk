# The Python package, the library that it loads, and the wheel.

EMBEDDED := $(BUILD)/lib/stanfuse/embedded.so
EMBEDDED_PARTS = $(call objects_in,tools/embedded) $(RUNNER) $(COMPILER) $(LIBRARY)
# It is never unloaded, since threads that it started may still run its code.
EMBEDDED_ROLE = -shared -Wl,-z,nodelete -Wl,--version-script=tools/embedded/exports.map

all: $(EMBEDDED)

$(EMBEDDED): $$(EMBEDDED_PARTS) tools/embedded/exports.map
	@mkdir -p $(@D)
	@echo "link $@"
	@$(LINK) $(EMBEDDED_ROLE) $(filter %.o %.a,$^) $(MODEL_LINK) -o $@

# The package with this build for its tree, which PYTHONPATH=build/package finds.
$(BUILD)/package: FORCE
	@rm -rf $@ && mkdir -p $@/stanfuse
	@ln -sr -t $@/stanfuse clients/python/stanfuse/*.py && ln -sr $(BUILD) $@/stanfuse/_tree

$(BUILD)/test/python.log: all $(BUILD)/package $(CLIENT_TOOLS)/ready FORCE
	@mkdir -p $(@D)
	@timeout 1800 env $(CLIENT_ENV) PYTHONPATH=$(abspath $(BUILD))/package $(CLIENT_TOOLS)/bin/python $(PYTEST) test/python \
	  >$@ 2>&1 || echo "exit status $$?" >>$@

# The wheel holds the same objects, linked to find the TBB beside them. A built model is a copy of the runner, so the
# command writes that folder's path over the room that follows the mark.
WHEEL_TREE := $(BUILD)/wheel/tree
WHEEL_KIT := $(WHEEL_TREE)/lib/stanfuse
WHEEL_TOOLS := $(BUILD)/python/wheel
WHEEL_LINKED := $(WHEEL_TREE)/bin/stanfuse $(addprefix $(WHEEL_KIT)/,runner runner.so embedded.so)
ROOM_FOR_A_PATH = /stanfuse-folder$(shell printf '%01000d' 0)

.PHONY: wheel wheel-tree test-wheel bench-python

$(WHEEL_TREE)/bin/stanfuse: private ROLE = '-Wl,-rpath,$$ORIGIN/../lib/stanfuse'
$(WHEEL_TREE)/bin/stanfuse: $(call objects_in,tools/cli) $$(RUNNER) $(COMPILER) $(LIBRARY)
$(WHEEL_KIT)/runner: private ROLE = '-Wl,-rpath,$$ORIGIN:$(ROOM_FOR_A_PATH)'
$(WHEEL_KIT)/runner.so: private ROLE = '-Wl,-rpath,$$ORIGIN:$(ROOM_FOR_A_PATH)' $(SHARED_MODEL) \
  -Wl,--version-script=$(KIT)/exports.map
$(WHEEL_KIT)/runner $(WHEEL_KIT)/runner.so: $$(RUNNER_ENTRY) $$(RUNNER) $(COMPILER) $(LIBRARY) $(KIT)/exports.map
$(WHEEL_KIT)/embedded.so: private ROLE = '-Wl,-rpath,$$ORIGIN' $(EMBEDDED_ROLE)
$(WHEEL_KIT)/embedded.so: $$(EMBEDDED_PARTS)
$(WHEEL_LINKED): $(BUILD)/obj/make/package/older_glibc.o FORCE
	@mkdir -p $(@D)
	@echo "link $@"
	@$(LINK) $(ROLE) -Wl,--wrap=hypot $(filter %.o,$^) $(filter %.a,$^) $(MODEL_LINK) -o $@

wheel-tree: $(WHEEL_LINKED) $$(R_HEADERS)
	@BUILD=$(BUILD) CXX='$(CXX)' make/package/wheel-tree $(WHEEL_TREE)

wheel: export PATH := $(abspath $(WHEEL_TOOLS))/bin:$(PATH)
wheel: $(WHEEL_TOOLS)/ready ## a wheel with the command and the Python package, in build/dist
	@rm -f $(BUILD)/wheel/*.whl $(DIST)/*.whl
	+@STANFUSE_BUILD=$(BUILD) hatchling build --target wheel --directory $(BUILD)/wheel >/dev/null
	@auditwheel repair --wheel-dir $(DIST) $(BUILD)/wheel/*.whl 2>$(BUILD)/wheel/audit.log || ! cat $(BUILD)/wheel/audit.log
	@ls $(DIST)/*.whl

test-wheel: wheel $(CLIENT_TOOLS)/ready ## install the wheel where there is no compiler, and run the manual's examples
	@$(CLIENT_TOOLS)/bin/python $(PYTEST) test/wheel

BENCH_PARTS += bench-python

bench-python: all $(BUILD)/package $(BUILD)/python/bench/ready ## from 1 GB of NumPy data to the first gradient
	@PYTHONPATH=$(BUILD)/package $(BENCH_PYTHON) benchmarks/python_data.py
