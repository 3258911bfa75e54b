#compdef wavemma
# Completion of wavemma's arguments for zsh. The program makes the suggestions; where it has none, files are offered.
_wavemma() {
  local -a suggestions
  suggestions=(${(f)"$(${~words[1]} completion --suggest "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  suggestions=(${suggestions//$'\t'/:})
  if (( $#suggestions )); then _describe wavemma suggestions; else _files; fi
}
# The file may be loaded from fpath, or sourced.
if [[ $funcstack[1] == _wavemma ]]; then _wavemma "$@"; else compdef _wavemma wavemma; fi
