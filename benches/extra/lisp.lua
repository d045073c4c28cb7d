-- A small Lisp: a reader, cons cells, chained environments and an evaluator with tail calls.
local ROUNDS = 16

local unpack = table.unpack or unpack
local EMPTY = {}
local function cons(head, tail) return { head = head, tail = tail } end

local function read(source)
  local next_token = source:gsub("[()]", " %0 "):gmatch("%S+")
  local function rest()
    local token = next_token()
    if token == nil or token == ")" then return EMPTY end
    local head = token == "(" and rest() or tonumber(token) or token
    return cons(head, rest())
  end
  return rest()
end

local evaluate
local forms = {}

local function sequence(body, scope)
  while body.tail ~= EMPTY do
    evaluate(body.head, scope)
    body = body.tail
  end
  return evaluate(body.head, scope)
end

function forms.quote(rest) return rest.head end
function forms.lambda(rest, scope) return { parameters = rest.head, body = rest.tail, scope = scope } end

function forms.define(rest, scope)
  scope.names[rest.head.head] = forms.lambda(cons(rest.head.tail, rest.tail), scope)
end

forms["if"] = function(rest, scope)
  local branch = evaluate(rest.head, scope) and rest.tail or rest.tail.tail
  return evaluate(branch.head, scope)
end

function forms.let(rest, scope)
  local names, bindings = {}, rest.head
  while bindings ~= EMPTY do
    names[bindings.head.head] = evaluate(bindings.head.tail.head, scope)
    bindings = bindings.tail
  end
  return sequence(rest.tail, { names = names, outer = scope })
end

function evaluate(expression, scope)
  local kind = type(expression)
  if kind == "number" then return expression end
  if kind == "string" then
    while scope.names[expression] == nil do scope = scope.outer or error("unbound: " .. expression) end
    return scope.names[expression]
  end
  local form, rest = forms[expression.head], expression.tail
  if form then return form(rest, scope) end
  local callee, arguments = evaluate(expression.head, scope), {}
  while rest ~= EMPTY do arguments[#arguments + 1], rest = evaluate(rest.head, scope), rest.tail end
  if type(callee) == "function" then return callee(unpack(arguments)) end
  local names, parameters = {}, callee.parameters
  for i = 1, #arguments do names[parameters.head], parameters = arguments[i], parameters.tail end
  return sequence(callee.body, { names = names, outer = callee.scope })
end

local builtins = {
  ["+"] = function(a, b) return a + b end,
  ["-"] = function(a, b) return a - b end,
  ["*"] = function(a, b) return a * b end,
  ["<"] = function(a, b) return a < b end,
  ["="] = function(a, b) return a == b end,
  ["null?"] = function(list) return list == EMPTY end,
  mod = function(a, b) return a % b end,
  car = function(list) return list.head end,
  cdr = function(list) return list.tail end,
  cons = cons,
}

local program = [[
(define (fold f total list) (if (null? list) total (fold f (f total (car list)) (cdr list))))
(define (reverse list) (fold (lambda (rest x) (cons x rest)) (quote ()) list))
(define (append a b) (fold (lambda (rest x) (cons x rest)) b (reverse a)))
(define (filter keep? list) (fold (lambda (rest x) (if (keep? x) (cons x rest) rest)) (quote ()) list))
(define (randoms n x list) (if (= n 0) list (randoms (- n 1) (mod (* x 16807) 65537) (cons x list))))
(define (sort list)
  (if (null? list) list
    (let ((pivot (car list)) (rest (cdr list)))
      (append (sort (filter (lambda (x) (< x pivot)) rest))
              (cons pivot (sort (filter (lambda (x) (< pivot x)) rest)))))))
(define (fib n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))
(fold (lambda (sum x) (mod (+ (* sum 31) x) 1000003)) (fib 13) (sort (randoms 120 seed (quote ()))))
]]

local sum = 0
for round = 1, ROUNDS do
  local scope = { names = { seed = round * 101 }, outer = { names = builtins } }
  sum = (sum * 31 + sequence(read(program), scope)) % 1000000007
end
print(string.format("lisp %d", sum))
