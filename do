#!/bin/bash
# Builds, tests and packages millwatch on Debian 12 or 13, installing whatever that needs.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")"

usage() {
    cat <<'TEXT'
Usage: ./do COMMAND

  demo [--keep]            run the service against a simulated plant
  build                    leave the programs in build/bin
  test [CTEST-OPTION...]   run the tests; SANITIZE=address,undefined or =thread builds them with sanitizers
  lint                     check the format, run the linters, and compile with warnings as errors
  bench [NAME...] [--long] run the benchmarks in tests/bench; leave the machine alone meanwhile
  fuzz [SECONDS]           run each fuzz target (default: a short seeded run)
  package                  leave millwatch_*.deb in build/
  needs GROUP...           only install those groups of packages.txt
TEXT
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs the build's packages, and those of the named groups in packages.txt.
needs() {
    local group relations
    relations=build-essential,$(sed -n '/^Build-Depends:/,/^[A-Z]/s/^ //p' debian/control | tr -d '\n')
    relations+=$(for group in "$@"; do sed -n "s/^$group: //p" packages.txt; done | tr ' \n' ,,)
    dpkg-checkbuilddeps -d "${relations%,}" 2>/dev/null && return
    echo "Installing the Debian packages that are missing" >&2
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get satisfy -y -qq --no-install-recommends --no-remove "${relations%,}" >&2
}

configure() {
    local folder=$1
    shift
    cmake -S . -B "$folder" -G Ninja --log-level=WARNING "$@" >/dev/null
}

build() {
    needs
    configure build
    cmake --build build --target millwatch millwatchd
}

run_tests() {
    local folder=build${SANITIZE:+-${SANITIZE%%,*}}
    needs test
    configure "$folder" -DMILLWATCH_TESTS=ON -DMILLWATCH_SANITIZE="${SANITIZE:-}"
    cmake --build "$folder"
    ctest --test-dir "$folder" --output-on-failure --timeout 1800 --parallel "$(($(nproc) + 1))" "$@"
}

# The project's files, whether or not git is at hand.
sources() {
    find . -name .git -prune -o -path './build*' -prune -o -type f "$@" -print | sort
}

scripts_for() {
    sources -perm -u+x | xargs grep -lE "^#!.*$1" || true
}

lint() {
    needs test lint
    sources -name '*.[ch]' | xargs clang-format --dry-run -Werror
    { scripts_for bash && sources -name '*.bash'; } | sort -u | xargs shellcheck
    sources -name '*.py' | xargs flake8
    tsc --project daemon/web/site
    configure build -DMILLWATCH_TESTS=ON -DMILLWATCH_WERROR=ON
    cmake --build build --target all benchmarks
    sources -name '*.c' | xargs -P "$(nproc)" -n 8 clang-tidy -p build --quiet --extra-arg=-Wno-unknown-warning-option \
        2>&1 | { grep -v 'warnings\? generated' || true; }
}

bench() {
    local word file names=() options=()
    for word in "$@"; do
        if [[ $word = --* ]]; then options+=("$word"); else names+=("$word"); fi
    done
    needs test bench
    configure build -DMILLWATCH_TESTS=ON
    cmake --build build --target millwatch millwatchd benchmarks
    for file in tests/bench/*.c tests/bench/*.py; do
        word=$(basename "${file%.*}")
        [[ ${#names[@]} = 0 || " ${names[*]} " = *" $word "* ]] || continue
        printf '\n== %s\n' "$word"
        if [[ $file = *.c ]]; then "build/tests/bench-$word" "${options[@]}"; else /usr/bin/python3 -B "$file" "${options[@]}"; fi
    done
}

fuzz() {
    local file name extent=(-seed=1 -runs=5000)
    [ $# = 0 ] || extent=(-max_total_time="$1")
    needs test fuzz
    CC=clang configure build-fuzz -DMILLWATCH_TESTS=ON -DMILLWATCH_SANITIZE=fuzzer-no-link,address,undefined
    cmake --build build-fuzz --target fuzzers
    for file in tests/fuzz/*.c; do
        name=$(basename "$file" .c)
        mkdir -p "build-fuzz/corpus/$name"
        "build-fuzz/tests/fuzz-$name" "${extent[@]}" -timeout=20 -artifact_prefix="build-fuzz/$name-" \
            "build-fuzz/corpus/$name" "tests/fuzz/seeds/$name" >"build-fuzz/$name.log" 2>&1 ||
            { tail -n 60 "build-fuzz/$name.log" && return 1; }
        echo "$name: $(tail -n 1 "build-fuzz/$name.log")"
    done
}

command=${1:-help}
shift || true
case $command in
build | lint | bench | fuzz | needs) "$command" "$@" ;;
test) run_tests "$@" ;;
demo) build && exec build/bin/millwatch demo "$@" ;;
package) needs package && debian/build-package build ;;
help | --help) usage ;;
*) usage >&2 && exit 2 ;;
esac
