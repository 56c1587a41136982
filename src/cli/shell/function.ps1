# Lets komrad change this shell's directory. The directory comes in a file, and is never run as code.
function global:komrad {
    $program = Get-Command komrad -CommandType Application -ErrorAction Stop | Select-Object -First 1
    $words = [Collections.ArrayList]@($args)
    # PowerShell drops the first bare `--` on the way into a function, so it is looked for in what was typed.
    $typed = [Management.Automation.Language.Parser]::ParseInput("$($MyInvocation.Statement)", [ref]$null, [ref]$null)
    $call = $typed.Find({ $args[0] -is [Management.Automation.Language.CommandAst] }, $false)
    $place = @($call.CommandElements.Extent.Text).IndexOf('--')
    if ($place -gt 0) { $words.Insert([Math]::Min($place - 1, $words.Count), '--') }
    if (-not ($args | Where-Object { $_ -cin 'cd', 'new', 'drop', 'remove', 'rm', 'watch' })) {
        if ($MyInvocation.ExpectingInput) { $input | & $program @words } else { & $program @words }
        return
    }
    $note = [IO.Path]::GetTempFileName()
    # Windows keeps a folder for as long as a process is in it, and PowerShell's own stays where it was started.
    $start = if ($env:OS -eq 'Windows_NT') { [Environment]::CurrentDirectory }
    try {
        if ($start) { [Environment]::CurrentDirectory = [IO.Path]::GetPathRoot($start) }
        & $program --cd-file $note @words
        $dir = [IO.File]::ReadAllText($note).TrimEnd([char]0)
        if ($dir -eq '-') { Set-Location - } elseif ($dir) { Set-Location -LiteralPath $dir }
    } finally {
        [IO.File]::Delete($note)
        if ([IO.Directory]::Exists($start)) { [Environment]::CurrentDirectory = $start }
    }
}
