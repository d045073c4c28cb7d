#!/usr/bin/haserl --shell=lua
Content-Type: text/html

<%
local function escape(text) return (text:gsub("[<&>]", { ["<"] = "&lt;", ["&"] = "&amp;", [">"] = "&gt;" })) end
local function collatz(n)
  return coroutine.wrap(function()
    while n > 1 do
      coroutine.yield(n)
      n = n % 2 == 0 and n / 2 or 3 * n + 1
    end
  end)
end
%>
<h1><%= escape(FORM.name) %> ordered <%= FORM.order.item %></h1>
<% for size in FORM.size:gmatch "%d+" do %>
<p><% for n in collatz(tonumber(size)) do %><%= n %>,<% end %></p>
<% end %>
<%
local file = assert(io.open("part.lsp", "w"))
file:write("<li><", "%= #items * price %", "></li>\n"):close()
items, price = { 1, 2, 3 }, 0.1
haserl.loadfile "part.lsp" ()
print(pcall(load("return FORM.name", "=sandbox", "t", {})))
%>
workload complete
