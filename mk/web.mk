# The page's targets. The Makefile includes this; the machine supplies npm.
BIOME_VERSION := 2.6.11
BIOME_HOME := $(CURDIR)/.tools/biome-$(BIOME_VERSION)
BIOME := $(BIOME_HOME)/node_modules/.bin/biome

.PHONY: lint-web format-web

lint-web: $(BIOME) ## Check the page's JavaScript and CSS
	$(BIOME) ci --error-on-warnings --colors=off

format-web: $(BIOME) ## Format them
	$(BIOME) check --write

$(BIOME):
	@npm install --silent --no-save --no-package-lock --no-audit --no-fund --ignore-scripts \
		--prefix $(BIOME_HOME) @biomejs/biome@$(BIOME_VERSION)
