# Lets komrad change this shell's directory. The directory comes in a file, and is never run as code.
function komrad {
    local word note='' dir='' code=0
    for word in "$@"; do
        case $word in
            cd | new | drop | remove | rm | watch)
                note=$(command mktemp) || return
                break
                ;;
        esac
    done
    if [[ -z $note ]]; then
        command komrad "$@"
        return
    fi
    command komrad --cd-file "$note" "$@" || code=$?
    IFS= read -r -d '' dir < "$note" || dir=''
    command rm -f -- "$note"
    if [[ -n $dir ]]; then
        builtin cd -- "$dir" || return
    fi
    return "$code"
}
