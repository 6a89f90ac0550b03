# Bash completion for millwatch. It reads the program's own help, so it knows every command and option.
# shellcheck shell=bash

# The lower-case words that the usage lines allow after the command, such as "add" after "lab".
_millwatch_actions() {
    "$1" "$2" --help 2>/dev/null |
        sed -En "s/^(Usage:| {6}) millwatch $2 \[?([a-z][a-z|]*).*/\2/p" | tr '|' '\n'
}

_millwatch() {
    local program=$1 word=$2 previous=$3 command='' operands=0 choices i
    for ((i = 1; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        -c | --config) i=$((i + 1)) ;;
        -*) ;;
        *) if [[ $command ]]; then operands=$((operands + 1)); else command=${COMP_WORDS[i]}; fi ;;
        esac
    done
    if [[ $previous = -c || $previous = --config ]]; then
        choices=
    elif [[ ! $command && $word = -* ]]; then
        choices='--config --help --version'
    elif [[ ! $command ]]; then
        choices=$("$program" --help 2>/dev/null | sed -n 's/^  \([a-z-]*\) .*/\1/p')
    elif [[ ! $command =~ ^[a-z-]+$ ]]; then
        choices=
    elif [[ $word = -* ]]; then
        choices=$("$program" "$command" --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\) .*/\1/p')
    elif ((operands == 0)) && [[ $previous != -* ]]; then
        choices=$(_millwatch_actions "$program" "$command")
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$word")
}

# With no choice of ours, bash offers file names.
complete -o default -F _millwatch millwatch
