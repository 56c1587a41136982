# shellcheck shell=bash
# komrad works out what fits the line, and quotes it.
_komrad() {
    local line=${COMP_WORDS[*]:0:COMP_CWORD+1} offer
    [[ -z ${COMP_LINE-} ]] || line=${COMP_LINE:0:${COMP_POINT-${#COMP_LINE}}}
    COMPREPLY=()
    while IFS= read -r offer; do
        COMPREPLY+=("$offer")
    done < <(command komrad completions bash --line="$line" --replacing="${2-${COMP_WORDS[COMP_CWORD]}}" 2> /dev/null)
    # After a folder, the word goes on.
    if [[ ${COMPREPLY[0]-} == */ ]]; then
        compopt -o nospace 2> /dev/null || true
    fi
}
complete -F _komrad komrad
