-- A stack machine with a chain of tests for its dispatch, which counts the steps of Collatz sequences.
local LIMIT = 1500
local PUSH, LOAD, STORE, ADD, MULTIPLY, HALVE, IS_ODD, LESS, JUMP, JUMP_IF, CALL, RETURN, HALT =
  1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13

local function assemble(lines)
  local code, labels = {}, {}
  for _, line in ipairs(lines) do
    if type(line) == "string" then labels[line] = #code + 1 else
      code[#code + 1] = line[1]
      code[#code + 1] = line[2] or 0
    end
  end
  for index, word in ipairs(code) do code[index] = labels[word] or word end
  return code
end

local function run(code)
  local stack, top, returns, depth, memory, pc = {}, 0, {}, 0, { 0, 0, 0 }, 1
  while true do
    local operation, operand = code[pc], code[pc + 1]
    pc = pc + 2
    if operation == PUSH then top = top + 1 stack[top] = operand
    elseif operation == LOAD then top = top + 1 stack[top] = memory[operand]
    elseif operation == STORE then memory[operand], top = stack[top], top - 1
    elseif operation == ADD then top = top - 1 stack[top] = stack[top] + stack[top + 1]
    elseif operation == MULTIPLY then top = top - 1 stack[top] = stack[top] * stack[top + 1]
    elseif operation == HALVE then stack[top] = math.floor(stack[top] / 2)
    elseif operation == IS_ODD then stack[top] = stack[top] % 2
    elseif operation == LESS then top = top - 1 stack[top] = stack[top] < stack[top + 1] and 1 or 0
    elseif operation == JUMP then pc = operand
    elseif operation == JUMP_IF then
      if stack[top] ~= 0 then pc = operand end
      top = top - 1
    elseif operation == CALL then depth = depth + 1 returns[depth], pc = pc, operand
    elseif operation == RETURN then pc, depth = returns[depth], depth - 1
    elseif operation == HALT then return stack[top]
    end
  end
end

local START, VALUE, STEPS = 1, 2, 3
print(run(assemble {
  "next", { LOAD, START }, { PUSH, 1 }, { ADD }, { STORE, START }, { CALL, "follow" },
  { LOAD, START }, { PUSH, LIMIT * 2 }, { LESS }, { JUMP_IF, "next" }, { LOAD, STEPS }, { HALT },
  "follow", { LOAD, START }, { STORE, VALUE },
  "test", { PUSH, 1 }, { LOAD, VALUE }, { LESS }, { JUMP_IF, "step" }, { RETURN },
  "step", { LOAD, STEPS }, { PUSH, 1 }, { ADD }, { STORE, STEPS },
  { LOAD, VALUE }, { IS_ODD }, { JUMP_IF, "odd" }, { LOAD, VALUE }, { HALVE }, { STORE, VALUE }, { JUMP, "test" },
  "odd", { LOAD, VALUE }, { PUSH, 3 }, { MULTIPLY }, { PUSH, 1 }, { ADD }, { STORE, VALUE }, { JUMP, "test" },
}))
