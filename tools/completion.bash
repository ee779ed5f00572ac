# Bash completion for boxgate. Commands and flags come from its own --help, so they never go stale.
# shellcheck shell=bash

_boxgate() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words
  if ((COMP_CWORD == 1)); then
    words=$("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
  elif [[ $current == -* ]]; then
    words=$("$1" "${COMP_WORDS[1]}" --help 2> /dev/null | grep -o -- ' --[a-z0-9-]*')
  elif [[ $previous == --* ]]; then
    words=$("$1" "${COMP_WORDS[1]}" --help 2> /dev/null |
      sed -n "s/^ *$previous=WORD .*: \([a-z0-9_]*|[a-z0-9_|]*\).*/\1/p" | tr '|' ' ')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _boxgate boxgate
