edge: last
DET: [o, ka]
SM3: [ra]
SM4: [nyu]
SM5: [miru]
