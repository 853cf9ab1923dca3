# Targets for the page and the TypeScript clients. The top Makefile includes this file.

WEB := http-edge/web
CLIENTS := contracts/clients
WEB_PATH := PATH="$(CURDIR)/.tools/node/bin:$(CURDIR)/$(WEB)/node_modules/.bin:$$PATH"
NODE_IS_RECENT := $(WEB_PATH) node -e 'process.exit(parseInt(process.versions.node) < 24 ? 1 : 0)' 2>/dev/null

.PHONY: generate-web test-web lint-web dev-web web-node web-packages web-browser

generate-web: web-packages ## Generate the TypeScript clients and build the page
	rm -rf $(CLIENTS)/active $(CLIENTS)/preview
	cd $(CLIENTS) && $(WEB_PATH) orval --fail-on-warnings
	cd $(WEB) && $(WEB_PATH) vite build

test-web: build web-packages web-browser ## Test the page and the clients against the running suite
	cd $(WEB) && $(WEB_PATH) playwright test $(ARGS)

lint-web: web-packages ## Check the TypeScript's types, lint and format
	cd $(WEB) && $(WEB_PATH) tsc
	$(WEB_PATH) oxlint --config $(WEB)/.oxlintrc.json --type-aware --deny-warnings $(WEB) $(wildcard $(CLIENTS)/*.ts)
	cd $(WEB) && $(WEB_PATH) prettier --config .prettierrc.json --check src tests *.ts index.html ../../$(CLIENTS)/*.ts

dev-web: web-packages ## Serve the page from source on port 5173, in front of a running suite
	cd $(WEB) && $(WEB_PATH) vite

web-packages: $(WEB)/node_modules/.package-lock.json $(CLIENTS)/node_modules

$(WEB)/node_modules/.package-lock.json: $(WEB)/package-lock.json | web-node
	cd $(WEB) && $(WEB_PATH) npm ci

# The clients share the page's install, so that there is one lock file and one copy of React Query.
$(CLIENTS)/node_modules: | $(WEB)/node_modules/.package-lock.json
	ln -sfn ../../$(WEB)/node_modules $@

web-node:
	@$(NODE_IS_RECENT) || { command -v micromamba >/dev/null && micromamba create -qy -p "$(CURDIR)/.tools/node" -c conda-forge nodejs=24; } \
		|| { echo "Install Node.js 24 or later (or micromamba, which fetches it), then try again." >&2; exit 1; }

web-browser:
	@command -v "$${CHROMIUM:-chromium}" >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && apt-get update -qq && apt-get install -qqy chromium; } \
		|| { echo "Install Chromium (apt-get install chromium), or set CHROMIUM to a Chrome binary." >&2; exit 1; }
