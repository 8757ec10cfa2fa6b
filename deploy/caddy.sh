#!/bin/sh
# Runs Caddy in front of the Hookwatch at HOST:PORT, for its public URL and its capture URL.
set -eu
upstream=$1

# Caddy takes a site without its path, and refuses the same one twice. Hookwatch deals with the path.
site_of() {
  printf '%s' "$1" | tr -d '[:space:]' | tr '[:upper:]' '[:lower:]' | cut -d/ -f1-3 |
    sed -E 's,^(https://.*):443$,\1,; s,^(http://.*):80$,\1,'
}

# Arguments: the site, and a matcher for the paths that it passes on.
site() {
  echo "$1 {"
  case $1 in https:*) echo "${CADDY_TLS:+tls $CADDY_TLS}" ;; esac
  cat <<END
	@ours $2
	handle @ours {
		reverse_proxy $upstream
	}
	handle {
		respond 404
	}
}
END
}

public=$(site_of "$HOOKWATCH_PUBLIC_URL")
capture=$(site_of "${HOOKWATCH_CAPTURE_URL:-$public}")

exec caddy run --adapter caddyfile --config - <<END
{
	admin off
	${CADDY_OPTIONS:-}
}
$(site "$public" 'path *')
$([ "$capture" = "$public" ] || site "$capture" 'path_regexp /hooks/[^/]+$')
END
