# Shared by the launchers: sets ROOT, JAVA_HOME and a UTF-8 locale.
# shellcheck shell=bash

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# An unpacked archive compiles nothing
TOOL=java
[[ ! -f $ROOT/pom.xml ]] || TOOL=javac

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

is_usable_jdk() {
    local version
    [[ -x $1/bin/$TOOL && -f $1/release ]] || return 1
    version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release")
    ((${version:-0} >= 25))
}

find_jdk() {
    local candidate on_path=
    if command -v "$TOOL" >/dev/null; then
        on_path=$(dirname "$(dirname "$(readlink -f "$(command -v "$TOOL")")")")
    fi
    for candidate in "${JAVA_HOME:-}" "$on_path" "${CONDA_PREFIX:-}/lib/jvm" /usr/lib/jvm/* /usr/java/* /opt/java/* \
        /Library/Java/JavaVirtualMachines/*/Contents/Home /opt/homebrew/opt/openjdk*/libexec/openjdk.jdk/Contents/Home \
        "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/*; do
        if is_usable_jdk "$candidate"; then
            printf '%s\n' "$candidate"
            return
        fi
    done
    return 1
}

JAVA_HOME=$(find_jdk) || fail "no JDK 25 found. Install one (Eclipse Temurin, for example) and set JAVA_HOME to it."
export JAVA_HOME

# The JVM encodes file names by the locale, and partition folders need not be ASCII.
if [[ $(locale charmap 2>/dev/null) != UTF-8 ]]; then
    LC_ALL=$(locale -a 2>/dev/null | grep -iE '^(C|en_US)\.utf-?8$' | head -n 1) || true
    export LC_ALL=${LC_ALL:-C.UTF-8}
fi
