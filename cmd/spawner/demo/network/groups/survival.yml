id: survival
type: persistent
open: true
variants: [{id: survival}]
