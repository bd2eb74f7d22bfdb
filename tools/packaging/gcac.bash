# shellcheck shell=bash
# Completion for gcac. Commands, options and choices come from its own --help.

_gcac() {
  local gcac=${1/#\~/$HOME} word=$2 previous=$3 command=${COMP_WORDS[1]} words help value
  COMPREPLY=()
  # Bash splits --option=value at the sign.
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  if [ "$COMP_CWORD" -eq 1 ]; then
    words="--help --version $("$gcac" --help | sed -En '/^Commands:/,/^$/s/^  ([a-z]+).*/\1/p')"
  else
    help=$("$gcac" "$command" --help 2>/dev/null)
    value=$(awk -v option=",$previous," '/^  -/ && index("," $1 ",", option) { split($0, part, /  +/); print part[2] }' <<<"$help")
    if [[ $word == -* ]]; then
      words=$(grep -oE '^  -\S+' <<<"$help" | tr , ' ')
    elif [[ $value =~ \ ([a-z]+(\|[a-z]+)+) ]]; then
      words=${BASH_REMATCH[1]//|/ }
    elif [[ $value != *' '* && $command =~ ^(run|play|build|tune|emit|check|explain)$ ]]; then
      words=$("$gcac" list | cut -d ' ' -f 1)
      mapfile -t COMPREPLY < <(compgen -f -- "$word")
      compopt -o filenames 2>/dev/null
    fi
  fi
  mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _gcac gcac
