# Random programs, held to stanli and to 50-digit arithmetic. A short run is a suite of `make test`.

PEER_TOOLS := $(BUILD)/python/peer
PEER_FLAGS ?= --programs 2000

.PHONY: test-peer

$(BUILD)/test/peer.log: all $(PEER_TOOLS)/ready FORCE
	@mkdir -p $(@D)
	@timeout 1800 $(PEER_TOOLS)/bin/python $(PYTEST) test/peer >$@ 2>&1 || echo "exit status $$?" >>$@

test-peer: all $(PEER_TOOLS)/ready ## compare 2,000 random programs with stanli; PEER_FLAGS=--help lists the choices
	@PYTHONPATH=test $(PEER_TOOLS)/bin/python -m peer.compare --stanfuse $(COMMAND) $(PEER_FLAGS)
