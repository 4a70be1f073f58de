# The compiler's own flags, and its fuzzer.

# It runs for milliseconds, so the time to build it counts for more than its speed.
$(BUILD)/obj/tools/compiler/%.o: OPT := -O0
