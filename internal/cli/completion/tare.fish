# Completion of tare for fish.
function __tare_in
	set -l words (commandline -opc)
	test "$words[2]" = $argv[1]
end
{{- range $command := .}}
complete -c tare -n __fish_use_subcommand -f -a {{.Name}} -d '{{.Summary}}'
{{- if .Words}}
complete -c tare -n '__tare_in {{.Name}}' -f -a '{{.Words}}'
{{- end}}{{range .Flags}}
complete -c tare -n '__tare_in {{$command.Name}}' -o {{.Name}} -d '{{.Summary}}'
{{- if .Revision}} -x -a '(git for-each-ref --format="%(refname:short)" 2>/dev/null)'
{{- else if .Words}} -x -a '{{.Words}}'
{{- else if .TakesValue}} -r{{end}}
{{- end}}{{end}}
