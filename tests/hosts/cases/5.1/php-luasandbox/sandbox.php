<?php
function attempt(string $source, ...$arguments): void {
    $sandbox = new LuaSandbox;
    $sandbox->setMemoryLimit(2 << 20);
    $sandbox->setCPULimit(0.5);
    $sandbox->registerLibrary('php', ['twice' => fn($n) => [2 * $n]]);
    try {
        $chunk = $sandbox->loadString($source, '=module')->dump();
        echo json_encode($sandbox->loadBinary($chunk)->call(...$arguments)), "\n";
    } catch (LuaSandboxError $error) {
        echo get_class($error), ': ', $error->getMessage(), "\n";
    }
}

attempt('local t = ... return php.twice(t.n), ("a b"):gsub("%w", "<%0>")', ['n' => 21]);
attempt('return pcall(function() local t = nil; return t.x end)');
attempt('error("plain")');
attempt('x = = 1');
attempt('local t = {} for i = 1, 1e9 do t[i] = {} end');
attempt('while true do pcall(function() while true do end end) end');
echo "workload complete\n";
