autocmd BufRead,BufNewFile *.fey setfiletype fey
