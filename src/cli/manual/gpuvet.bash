# shellcheck shell=bash
# Completion for gpuvet. The program says what kind of word comes next, and lists the choices.

# It reads the line itself, since COMP_WORDS is also split at = and :, and needs no other package.
_gpuvet() {
  local line=${COMP_LINE:0:COMP_POINT} words answer choice lead=''
  read -ra words <<<"$line"
  [[ $line != *[[:space:]] ]] || words+=('')
  mapfile -t answer < <(command "${words[0]/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)
  local current=${words[-1]}
  [[ $current != --*=* ]] || lead=${current%%=*}=
  case ${answer[0]:-} in
    file) compopt -o default ;;
    folder) compopt -o dirnames ;;
    setting) compopt -o nospace ;;
    list) [[ $current != *,* ]] || lead=${current%,*}, ;;
  esac
  # Bash replaces only $2, the end of the word.
  local kept=${current%"$2"}
  COMPREPLY=()
  for choice in "${answer[@]:1}"; do
    [[ $choice ]] || continue
    choice=$lead${choice%%:*}
    [[ $choice != "$current"* ]] || COMPREPLY+=("${choice#"$kept"}")
  done
}

complete -F _gpuvet gpuvet
