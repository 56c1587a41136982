# komrad works out what fits the line: a word, a tab and a description for each.
Register-ArgumentCompleter -Native -CommandName komrad -ScriptBlock {
    param($typed, $command, $cursor)
    $length = $cursor - $command.Extent.StartOffset
    $line = $command.Extent.Text.PadRight($length).Substring(0, $length)
    $program = Get-Command komrad -CommandType Application | Select-Object -First 1
    & $program completions powershell "--line=$line" 2> $null | ForEach-Object {
        $word, $help = $_.Split("`t", 2)
        $text = $word
        if ($word -notmatch '^[\w./:=+-]+$') {
            $text = "'" + [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($word) + "'"
        }
        [Management.Automation.CompletionResult]::new($text, $word, 'ParameterValue', "$help ")
    }
}
