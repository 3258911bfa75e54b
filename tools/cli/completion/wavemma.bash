# Completion of wavemma's arguments for bash. The program makes the suggestions; where it has none, files are offered.
_wavemma() {
  local program=${1/#\~\//$HOME/}
  mapfile -t COMPREPLY < <("$program" completion --suggest "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1)
}
complete -o default -F _wavemma wavemma
