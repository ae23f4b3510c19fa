#compdef gpuvet
# Completion for gpuvet. The program says what kind of word comes next, and lists the choices.

local -a answer=(${(f)"$(command ${~words[1]} --complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
local -a choices=($answer[2,-1])
compset -P 1 '--*='
case $answer[1] in
  file) _files ;;
  folder) _files -/ ;;
  setting) compadd -S '' -a choices ;;
  list) _sequence compadd - $choices ;;
  *) _describe gpuvet choices ;;
esac
