-- Everyday interpreter work: calls, tables, sorting, strings, closures and garbage.
local function fibonacci(n)
  if n < 2 then return n end
  return fibonacci(n - 1) + fibonacci(n - 2)
end

local function tree(depth)
  if depth == 0 then return {} end
  return { tree(depth - 1), tree(depth - 1) }
end

local numbers, words, counts, seed = {}, {}, {}, 1
for index = 1, 60000 do
  seed = seed * 48271 % 2147483647
  numbers[index] = seed
  words[index] = string.format("w%x", seed % 5000)
end
table.sort(numbers, function(left, right) return left > right end)

local text = table.concat(words, " ")
for _ = 1, 4 do
  for word in text:gsub("a", "A"):gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
end
for _ = 1, 12 do tree(14) end
print(fibonacci(30), numbers[1], counts.w1)
