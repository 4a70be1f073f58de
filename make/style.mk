# Hold the formatter and the warnings to a folder of programs, and to Stan's own compiler.

.PHONY: test-formatting test-refusals

test-formatting: $(COMMAND) ## FOLDER=x [STANC=y]: formatting keeps each program's meaning and comments, and is stable
	$(if $(FOLDER),,$(error usage: make test-formatting FOLDER=programs [STANC=path/to/stanc]))
	@python3 test/compiler/check_folder.py formatting --stanfuse $(COMMAND) --stanc "$(STANC)" "$(FOLDER)"

test-refusals: $(COMMAND) ## FOLDER=x STANC=y: we refuse or warn of just the programs that stanc refuses
	$(if $(and $(FOLDER),$(STANC)),,$(error usage: make test-refusals FOLDER=programs STANC=path/to/stanc))
	@python3 test/compiler/check_folder.py refusals --stanfuse $(COMMAND) --stanc "$(STANC)" "$(FOLDER)"
