# Bash completion for boxgate. Commands, flags and choices come from its own help, so they never go
# stale.
# shellcheck shell=bash

_boxgate() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words='' at=1 i

  # Bash makes three words of --flag=value.
  if [[ $current == = ]]; then
    current=
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi

  # devkit and supervisor take another command after --.
  for ((i = 2; i < COMP_CWORD; i++)); do
    [[ ${COMP_WORDS[1]} =~ ^(devkit|supervisor)$ && ${COMP_WORDS[i]} == -- ]] && at=$((i + 1))
  done

  if ((COMP_CWORD == at)) || [[ ${COMP_WORDS[at]} == help ]]; then
    words="help $("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')"
  elif [[ $current == -* ]]; then
    words=$("$1" "${COMP_WORDS[at]}" --help-all 2> /dev/null |
      sed -n 's/^  \(-., \)\{0,1\}\(--[a-z0-9-]*\).*/\2/p')
  elif [[ $previous =~ ^--[a-z0-9-]+$ ]]; then
    words=$("$1" "${COMP_WORDS[at]}" --help-all 2> /dev/null |
      sed -n "s/^  $previous=\([^ ]*|[^ ]*\).*/\1/p" | tr '|' ' ')
  elif [[ $previous == supervisor ]]; then
    words=$("$1" supervisor --help | sed -n '1s/.* //p' | tr '|' ' ')
  fi

  # Where there are words to choose from, a file's name is no answer.
  [[ -z $words ]] || compopt +o default 2> /dev/null
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _boxgate boxgate
