if exists("b:did_indent")
  finish
endif
let b:did_indent = 1

setlocal indentexpr=FeyIndent() indentkeys=0},0),0],!^F,o,O
let b:undo_indent = "setlocal indentexpr< indentkeys<"

function! FeyIndent() abort
  let above = prevnonblank(v:lnum - 1)
  let opens = substitute(getline(above), '//.*', '', '') =~# '[{([]\s*$'
  let closes = getline(v:lnum) =~# '^\s*[])}]'
  return max([0, indent(above) + (opens - closes) * shiftwidth()])
endfunction
