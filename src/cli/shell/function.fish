# Lets komrad change this shell's directory. The directory comes in a file, and is never run as code.
function komrad
    if not string match --quiet --regex -- '^(cd|new|drop|remove|rm|watch)$' '' $argv
        command komrad $argv
        return
    end
    set --local note (command mktemp)
    or return
    command komrad --cd-file $note $argv
    set --local code $status
    read --local --null dir <$note
    command rm -f -- $note
    if test -n "$dir"
        cd $dir
        or return
    end
    return $code
end
