# komrad works out what fits the line: a word, a tab and a description for each.
function __komrad_offers
    set --local line (commandline --current-process --cut-at-cursor | string collect)
    command komrad completions fish --line="$line" 2>/dev/null
end
complete --command komrad --no-files --keep-order --arguments '(__komrad_offers)'
