# Completion of wavemma's arguments for fish. The program makes the suggestions; where it has none, files are offered.
function __wavemma_suggest
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    $words[1] completion --suggest $words[2..] "$current" 2>/dev/null | string match --entire ''
end
complete --command wavemma --condition '__wavemma_suggest >/dev/null' --no-files --arguments '(__wavemma_suggest)'
