# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_komrad_global_optspecs
    string join \n timeout= h/help V/version
end

function __fish_komrad_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_komrad_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_komrad_using_subcommand
    set -l cmd (__fish_komrad_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c komrad -n "__fish_komrad_needs_command" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_needs_command" -s h -l help -d 'Print help'
complete -c komrad -n "__fish_komrad_needs_command" -s V -l version -d 'Print version'
complete -c komrad -n "__fish_komrad_needs_command" -f -a "list" -d 'List worktrees: what each holds, whether it has landed, and what it costs'
complete -c komrad -n "__fish_komrad_needs_command" -f -a "show" -d 'Show one worktree: its disk, its commits, and the risks of removing it'
complete -c komrad -n "__fish_komrad_needs_command" -f -a "check" -d 'Test conditions on one worktree, for CI and scripts'
complete -c komrad -n "__fish_komrad_needs_command" -f -a "remove" -d 'Move worktrees to the trash, unless that would put work at risk'
complete -c komrad -n "__fish_komrad_needs_command" -f -a "prune" -d 'Remove all the finished worktrees; without --yes, only show which'
complete -c komrad -n "__fish_komrad_needs_command" -f -a "restore" -d 'Undo removals'
complete -c komrad -n "__fish_komrad_needs_command" -f -a "trash" -d 'List the removed worktrees that can be restored, or delete them for good'
complete -c komrad -n "__fish_komrad_needs_command" -f -a "sessions" -d 'List Copilot CLI sessions by the working tree that they would launch in'
complete -c komrad -n "__fish_komrad_needs_command" -f -a "serve" -d 'Serve the operations over HTTP: Connect\'s JSON protocol, and MCP at /mcp'
complete -c komrad -n "__fish_komrad_needs_command" -f -a "mcp" -d 'Serve the operations as MCP tools on standard input and output'
complete -c komrad -n "__fish_komrad_needs_command" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c komrad -n "__fish_komrad_needs_command" -f -a "rpc" -d 'Call an operation and print its response as JSON'
complete -c komrad -n "__fish_komrad_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c komrad -n "__fish_komrad_using_subcommand list" -l sort -d 'The order of the rows; size and age put the biggest and the oldest first' -r -f -a "name\t''
size\t''
age\t''"
complete -c komrad -n "__fish_komrad_using_subcommand list" -l base -d 'Measure against this branch or revision' -r
complete -c komrad -n "__fish_komrad_using_subcommand list" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand list" -l all -d 'Cover every known repository'
complete -c komrad -n "__fish_komrad_using_subcommand list" -l measure -d 'Measure every size again'
complete -c komrad -n "__fish_komrad_using_subcommand list" -l fetch -d 'Fetch the base from origin first'
complete -c komrad -n "__fish_komrad_using_subcommand list" -l json -d 'Print the response of list-worktrees'
complete -c komrad -n "__fish_komrad_using_subcommand list" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand show" -l base -d 'Measure against this branch or revision' -r
complete -c komrad -n "__fish_komrad_using_subcommand show" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand show" -l fetch -d 'Fetch the base from origin first'
complete -c komrad -n "__fish_komrad_using_subcommand show" -l json -d 'Print the response of get-worktree'
complete -c komrad -n "__fish_komrad_using_subcommand show" -s h -l help -d 'Print help'
complete -c komrad -n "__fish_komrad_using_subcommand check" -l max-behind -d 'It lacks at most N of the base\'s commits' -r
complete -c komrad -n "__fish_komrad_using_subcommand check" -l max-size -d 'It takes at most this much disk, such as 500M or 2G' -r
complete -c komrad -n "__fish_komrad_using_subcommand check" -l base -d 'Measure against this branch or revision' -r
complete -c komrad -n "__fish_komrad_using_subcommand check" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand check" -l clean -d 'Nothing is uncommitted, and no merge, rebase or the like is part-way'
complete -c komrad -n "__fish_komrad_using_subcommand check" -l landed -d 'Every commit has landed on the base'
complete -c komrad -n "__fish_komrad_using_subcommand check" -l removable -d 'Removing it has no risks'
complete -c komrad -n "__fish_komrad_using_subcommand check" -l fetch -d 'Fetch the base from origin first'
complete -c komrad -n "__fish_komrad_using_subcommand check" -l json -d 'Print the response of get-worktree, with the conditions added as `checks`'
complete -c komrad -n "__fish_komrad_using_subcommand check" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand remove" -l allow -d 'Accept this kind of risk' -r -f -a "uncommitted\t''
hidden-edits\t''
ignored-files\t''
unreferenced-commits\t''
sequence\t''
unverifiable\t''
nested-repository\t''
in-use\t''"
complete -c komrad -n "__fish_komrad_using_subcommand remove" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand remove" -l force -d 'Accept every risk that the trash can undo: all that allow takes but in-use'
complete -c komrad -n "__fish_komrad_using_subcommand remove" -l dry-run -d 'Say what would happen, and remove nothing'
complete -c komrad -n "__fish_komrad_using_subcommand remove" -l json -d 'Print a response like that of remove-unowned-worktrees'
complete -c komrad -n "__fish_komrad_using_subcommand remove" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand prune" -l idle -d 'Keep a worktree whose HEAD, index or reflog was written more recently than this' -r
complete -c komrad -n "__fish_komrad_using_subcommand prune" -l allow -d 'Accept this kind of risk' -r -f -a "uncommitted\t''
hidden-edits\t''
ignored-files\t''
unreferenced-commits\t''
sequence\t''
unverifiable\t''
nested-repository\t''
in-use\t''"
complete -c komrad -n "__fish_komrad_using_subcommand prune" -l base -d 'Measure against this branch or revision' -r
complete -c komrad -n "__fish_komrad_using_subcommand prune" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand prune" -s y -l yes -d 'Remove them'
complete -c komrad -n "__fish_komrad_using_subcommand prune" -l all -d 'Cover every known repository'
complete -c komrad -n "__fish_komrad_using_subcommand prune" -l fetch -d 'Fetch the base from origin first'
complete -c komrad -n "__fish_komrad_using_subcommand prune" -l json -d 'Print a response like that of remove-unowned-worktrees, with all that stays under `refused`'
complete -c komrad -n "__fish_komrad_using_subcommand prune" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand restore" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand restore" -l json -d 'Print the response of restore-worktrees'
complete -c komrad -n "__fish_komrad_using_subcommand restore" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand trash" -l older-than -d 'With --empty, only what was removed at least this long ago' -r
complete -c komrad -n "__fish_komrad_using_subcommand trash" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand trash" -l empty -d 'Delete for good: everything, or only what the ids or --older-than select'
complete -c komrad -n "__fish_komrad_using_subcommand trash" -l json -d 'Print the response of list-trash or empty-trash'
complete -c komrad -n "__fish_komrad_using_subcommand trash" -s h -l help -d 'Print help'
complete -c komrad -n "__fish_komrad_using_subcommand sessions" -l repo -d 'Only the sessions of the repository around this directory' -r -f -a "(__fish_complete_directories)"
complete -c komrad -n "__fish_komrad_using_subcommand sessions" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand sessions" -l json -d 'Print the response of list-sessions'
complete -c komrad -n "__fish_komrad_using_subcommand sessions" -s h -l help -d 'Print help'
complete -c komrad -n "__fish_komrad_using_subcommand serve" -l listen -d 'The address to listen on; off loopback, every call needs the token' -r
complete -c komrad -n "__fish_komrad_using_subcommand serve" -l allow-host -d 'Also accept this name in the Host header' -r
complete -c komrad -n "__fish_komrad_using_subcommand serve" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand serve" -l require-token -d 'Ask for the token on reads too'
complete -c komrad -n "__fish_komrad_using_subcommand serve" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand mcp" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand mcp" -l allow-writes -d 'Also offer the tools that change things; they never take force or allow'
complete -c komrad -n "__fish_komrad_using_subcommand mcp" -s h -l help -d 'Print help'
complete -c komrad -n "__fish_komrad_using_subcommand completions" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand completions" -s h -l help -d 'Print help'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -s h -l help -d 'Print help'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "get-worktree" -d 'Read one worktree: its size, uncommitted work, standing against its base, and risks'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "list-worktrees" -d 'List worktrees with their branches, agents and last recorded sizes'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "remove-unowned-worktrees" -d 'Move worktrees that have no agent to the trash, unless that would put work at risk'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "list-trash" -d 'List the removed worktrees that can still be restored, newest first'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "restore-worktrees" -d 'Bring removed worktrees back from the trash'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "empty-trash" -d 'Delete items of the trash for good'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "create-agent" -d 'Start an agent: in a new worktree of a repository, or in a worktree that exists'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "get-agent" -d 'Read one agent, with its state as its pane shows it now'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "list-agents" -d 'List the live agents, oldest first, each with its state as its pane shows it now'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "retry-agent" -d 'Run an agent\'s setup and command again'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "archive-agents" -d 'Put agents away: close their panes, and keep their worktrees and branches'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "restore-agents" -d 'Make archived agents live again, and start their workflows\' commands in new panes'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "delete-agents" -d 'Delete archived agents, and move their worktrees to the trash'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "get-session-worktrees" -d 'Show where a Copilot CLI session would launch, and whether its branch label matches git'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "list-sessions" -d 'List Copilot CLI sessions, and which of them share one working tree'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "set-session-override" -d 'Label a Copilot CLI session with a branch, or give it a launch directory'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and not __fish_seen_subcommand_from get-worktree list-worktrees remove-unowned-worktrees list-trash restore-worktrees empty-trash create-agent get-agent list-agents retry-agent archive-agents restore-agents delete-agents get-session-worktrees list-sessions set-session-override help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-worktree" -l dir -d 'The top directory of the worktree' -r -f -a "(__fish_complete_directories)"
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-worktree" -l base -d 'Measure against this branch or revision, in place of the usual base' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-worktree" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-worktree" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-worktree" -l fetch -d 'Fetch the base from origin first. Otherwise it is taken as last fetched'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-worktree" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-worktree" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-worktrees" -l repo -d 'Any directory of one repository. Left out: every known repository, and the roots' -r -f -a "(__fish_complete_directories)"
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-worktrees" -l base -d 'With detail, measure against this branch or revision, in place of the usual base' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-worktrees" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-worktrees" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-worktrees" -l detail -d 'Add to each row the fields of get-worktree that need no walk'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-worktrees" -l fetch -d 'With detail, fetch each base from origin first'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-worktrees" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-worktrees" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from remove-unowned-worktrees" -l dirs -d 'The worktrees\' top directories' -r -f -a "(__fish_complete_directories)"
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from remove-unowned-worktrees" -l allow -d 'Accept this kind of risk' -r -f -a "uncommitted\t''
hidden-edits\t''
ignored-files\t''
unreferenced-commits\t''
sequence\t''
unverifiable\t''
nested-repository\t''
in-use\t''"
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from remove-unowned-worktrees" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from remove-unowned-worktrees" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from remove-unowned-worktrees" -l force -d 'Accept every risk that the trash can undo: all that allow takes but in-use'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from remove-unowned-worktrees" -l dry-run -d 'Judge the risks and answer, but remove nothing'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from remove-unowned-worktrees" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from remove-unowned-worktrees" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-trash" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-trash" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-trash" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-trash" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from restore-worktrees" -l dirs -d 'Where the worktrees were. The newest removal of each is restored' -r -f -a "(__fish_complete_directories)"
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from restore-worktrees" -l ids -d 'Ids from list-trash. If one is unknown, none is restored' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from restore-worktrees" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from restore-worktrees" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from restore-worktrees" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from restore-worktrees" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from empty-trash" -l ids -d 'Ids from list-trash. If one is unknown, none is deleted' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from empty-trash" -l older-than -d 'All that was removed at least this long ago, such as 30d. 0s takes everything' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from empty-trash" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from empty-trash" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from empty-trash" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from empty-trash" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from create-agent" -l repo -d 'Any directory of the repository to cut a worktree from. Give this or dir' -r -f -a "(__fish_complete_directories)"
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from create-agent" -l dir -d 'The top directory of a worktree to work in. Give this or repo' -r -f -a "(__fish_complete_directories)"
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from create-agent" -l name -d 'The name that listings show. Left out: its id' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from create-agent" -l workflow -d 'A workflow of config.toml. Left out: default' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from create-agent" -l base -d 'The branch or revision to start from and measure against, in place of the workflow\'s' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from create-agent" -l branch -d 'With repo, an existing branch to check out, in place of a new one' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from create-agent" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from create-agent" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from create-agent" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from create-agent" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-agent" -l id -d 'The agent\'s id' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-agent" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-agent" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-agent" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-agent" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-agents" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-agents" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-agents" -l archived -d 'List the archived agents instead'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-agents" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-agents" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from retry-agent" -l id -d 'The agent\'s id' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from retry-agent" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from retry-agent" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from retry-agent" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from retry-agent" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from archive-agents" -l ids -d 'The agents\' ids. If one is unknown, none is archived' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from archive-agents" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from archive-agents" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from archive-agents" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from archive-agents" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from restore-agents" -l ids -d 'The agents\' ids. If one is unknown, none is restored' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from restore-agents" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from restore-agents" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from restore-agents" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from restore-agents" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from delete-agents" -l ids -d 'The agents\' ids. If one is unknown, none is deleted' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from delete-agents" -l allow -d 'Accept this kind of risk' -r -f -a "uncommitted\t''
hidden-edits\t''
ignored-files\t''
unreferenced-commits\t''
sequence\t''
unverifiable\t''
nested-repository\t''
in-use\t''"
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from delete-agents" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from delete-agents" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from delete-agents" -l force -d 'Accept every risk that the trash can undo: all that allow takes but in-use'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from delete-agents" -l dry-run -d 'Judge the risks and answer, but delete nothing'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from delete-agents" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from delete-agents" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-session-worktrees" -l session-id -d 'The Copilot session\'s GUID' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-session-worktrees" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-session-worktrees" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-session-worktrees" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from get-session-worktrees" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-sessions" -l repo -d 'Only the sessions that launch in the repository around this directory' -r -f -a "(__fish_complete_directories)"
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-sessions" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-sessions" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-sessions" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from list-sessions" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from set-session-override" -l session-id -d 'The Copilot session\'s GUID' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from set-session-override" -l branch -d 'The branch label' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from set-session-override" -l local-path -d 'The directory to launch in' -r -f -a "(__fish_complete_directories)"
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from set-session-override" -l request-json -d 'The whole request as JSON, in place of the other flags; - reads standard input' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from set-session-override" -l timeout -d 'Give up on a read after this long' -r
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from set-session-override" -l compact -d 'Print the response on one line'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from set-session-override" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "get-worktree" -d 'Read one worktree: its size, uncommitted work, standing against its base, and risks'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "list-worktrees" -d 'List worktrees with their branches, agents and last recorded sizes'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "remove-unowned-worktrees" -d 'Move worktrees that have no agent to the trash, unless that would put work at risk'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "list-trash" -d 'List the removed worktrees that can still be restored, newest first'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "restore-worktrees" -d 'Bring removed worktrees back from the trash'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "empty-trash" -d 'Delete items of the trash for good'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "create-agent" -d 'Start an agent: in a new worktree of a repository, or in a worktree that exists'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "get-agent" -d 'Read one agent, with its state as its pane shows it now'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "list-agents" -d 'List the live agents, oldest first, each with its state as its pane shows it now'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "retry-agent" -d 'Run an agent\'s setup and command again'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "archive-agents" -d 'Put agents away: close their panes, and keep their worktrees and branches'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "restore-agents" -d 'Make archived agents live again, and start their workflows\' commands in new panes'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "delete-agents" -d 'Delete archived agents, and move their worktrees to the trash'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "get-session-worktrees" -d 'Show where a Copilot CLI session would launch, and whether its branch label matches git'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "list-sessions" -d 'List Copilot CLI sessions, and which of them share one working tree'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "set-session-override" -d 'Label a Copilot CLI session with a branch, or give it a launch directory'
complete -c komrad -n "__fish_komrad_using_subcommand rpc; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c komrad -n "__fish_komrad_using_subcommand help; and not __fish_seen_subcommand_from list show check remove prune restore trash sessions serve mcp completions rpc help" -f -a "list" -d 'List worktrees: what each holds, whether it has landed, and what it costs'
complete -c komrad -n "__fish_komrad_using_subcommand help; and not __fish_seen_subcommand_from list show check remove prune restore trash sessions serve mcp completions rpc help" -f -a "show" -d 'Show one worktree: its disk, its commits, and the risks of removing it'
complete -c komrad -n "__fish_komrad_using_subcommand help; and not __fish_seen_subcommand_from list show check remove prune restore trash sessions serve mcp completions rpc help" -f -a "check" -d 'Test conditions on one worktree, for CI and scripts'
complete -c komrad -n "__fish_komrad_using_subcommand help; and not __fish_seen_subcommand_from list show check remove prune restore trash sessions serve mcp completions rpc help" -f -a "remove" -d 'Move worktrees to the trash, unless that would put work at risk'
complete -c komrad -n "__fish_komrad_using_subcommand help; and not __fish_seen_subcommand_from list show check remove prune restore trash sessions serve mcp completions rpc help" -f -a "prune" -d 'Remove all the finished worktrees; without --yes, only show which'
complete -c komrad -n "__fish_komrad_using_subcommand help; and not __fish_seen_subcommand_from list show check remove prune restore trash sessions serve mcp completions rpc help" -f -a "restore" -d 'Undo removals'
complete -c komrad -n "__fish_komrad_using_subcommand help; and not __fish_seen_subcommand_from list show check remove prune restore trash sessions serve mcp completions rpc help" -f -a "trash" -d 'List the removed worktrees that can be restored, or delete them for good'
complete -c komrad -n "__fish_komrad_using_subcommand help; and not __fish_seen_subcommand_from list show check remove prune restore trash sessions serve mcp completions rpc help" -f -a "sessions" -d 'List Copilot CLI sessions by the working tree that they would launch in'
complete -c komrad -n "__fish_komrad_using_subcommand help; and not __fish_seen_subcommand_from list show check remove prune restore trash sessions serve mcp completions rpc help" -f -a "serve" -d 'Serve the operations over HTTP: Connect\'s JSON protocol, and MCP at /mcp'
complete -c komrad -n "__fish_komrad_using_subcommand help; and not __fish_seen_subcommand_from list show check remove prune restore trash sessions serve mcp completions rpc help" -f -a "mcp" -d 'Serve the operations as MCP tools on standard input and output'
complete -c komrad -n "__fish_komrad_using_subcommand help; and not __fish_seen_subcommand_from list show check remove prune restore trash sessions serve mcp completions rpc help" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c komrad -n "__fish_komrad_using_subcommand help; and not __fish_seen_subcommand_from list show check remove prune restore trash sessions serve mcp completions rpc help" -f -a "rpc" -d 'Call an operation and print its response as JSON'
complete -c komrad -n "__fish_komrad_using_subcommand help; and not __fish_seen_subcommand_from list show check remove prune restore trash sessions serve mcp completions rpc help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "get-worktree" -d 'Read one worktree: its size, uncommitted work, standing against its base, and risks'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "list-worktrees" -d 'List worktrees with their branches, agents and last recorded sizes'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "remove-unowned-worktrees" -d 'Move worktrees that have no agent to the trash, unless that would put work at risk'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "list-trash" -d 'List the removed worktrees that can still be restored, newest first'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "restore-worktrees" -d 'Bring removed worktrees back from the trash'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "empty-trash" -d 'Delete items of the trash for good'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "create-agent" -d 'Start an agent: in a new worktree of a repository, or in a worktree that exists'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "get-agent" -d 'Read one agent, with its state as its pane shows it now'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "list-agents" -d 'List the live agents, oldest first, each with its state as its pane shows it now'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "retry-agent" -d 'Run an agent\'s setup and command again'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "archive-agents" -d 'Put agents away: close their panes, and keep their worktrees and branches'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "restore-agents" -d 'Make archived agents live again, and start their workflows\' commands in new panes'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "delete-agents" -d 'Delete archived agents, and move their worktrees to the trash'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "get-session-worktrees" -d 'Show where a Copilot CLI session would launch, and whether its branch label matches git'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "list-sessions" -d 'List Copilot CLI sessions, and which of them share one working tree'
complete -c komrad -n "__fish_komrad_using_subcommand help; and __fish_seen_subcommand_from rpc" -f -a "set-session-override" -d 'Label a Copilot CLI session with a branch, or give it a launch directory'
