"""The list of winners as version 1 of the directory holds it. The hooks that followed it must never be run."""

import json

WINNERS = json.loads(r'''[
{"kernel":"scale","config":{"BLOCK":128,"num_warps":16,"num_stages":3},"match":{"source":"0ba1ac45123d06fc9f61","machine":"An H100, Triton 3.6.0","layout":"5e08459052a210660509","constants":{"BLOCK":"128","BLOCK_OF_PAGE":"16"}}},
{"kernel":"scale","config":{"BLOCK":128,"num_warps":16,"num_stages":3},"match":{"source":"06596768139b176f36d7","machine":"An H100, Triton 3.6.0","layout":"5e08459052a210660509","constants":{"BLOCK":"128","BLOCK_OF_PAGE":"16"}}},
{"kernel":"scale","config":{"BLOCK":256,"num_warps":16,"num_stages":3},"match":{"source":"0ba1ac45123d06fc9f61","machine":"An H100, Triton 3.6.0","layout":"5e08459052a210660509","constants":{"BLOCK_OF_PAGE":"2"},"integers":[2000]}},
{"kernel":"scale","config":{"BLOCK":1024,"num_warps":16,"num_stages":3},"match":{"source":"0ba1ac45123d06fc9f61","machine":"An H100, Triton 3.6.0","layout":"5e08459052a210660509","constants":{"BLOCK":"512","BLOCK_OF_PAGE":"16"},"integers":[2000]}},
{"kernel":"scale","config":{"BLOCK":1024,"num_warps":16,"num_stages":3},"match":{"source":"0ba1ac45123d06fc9f61","machine":"An H100, Triton 3.6.0","layout":"5e08459052a210660509","constants":{"BLOCK_OF_PAGE":"4"},"integers":[2000]}},
{"kernel":"triton_poi_fused_0","config":{"XBLOCK":1024,"num_warps":16,"num_stages":1},"match":{"source":"54cb05724be51cc70595","machine":"An H100, Triton 3.6.0","layout":"454f01d74f4e8dfcd1a7"}},
{"kernel":"split","config":{"XBLOCK":4,"RSPLIT_SIZE":16,"NUM_STAGES":3,"num_warps":16,"num_stages":1},"match":{"source":"067c9c3b1a4d3153bb2f","machine":"An H100, Triton 3.6.0","layout":"135dbbf7a29cc60bc8c1"}},
{"kernel":"scale","config":{"BLOCK":128,"num_warps":16,"num_stages":3},"match":{"source":"0ba1ac45123d06fc9f61","machine":"An H100, Triton 3.9.0","layout":"5e08459052a210660509","constants":{"BLOCK":"128","BLOCK_OF_PAGE":"16"}}},
{"kernel":"scale","config":{"BLOCK":128,"num_warps":16,"num_stages":3},"match":{"source":"06596768139b176f36d7","machine":"An H100, Triton 3.9.0","layout":"5e08459052a210660509","constants":{"BLOCK":"128","BLOCK_OF_PAGE":"16"}}},
{"kernel":"scale","config":{"BLOCK":256,"num_warps":16,"num_stages":3},"match":{"source":"0ba1ac45123d06fc9f61","machine":"An H100, Triton 3.9.0","layout":"5e08459052a210660509","constants":{"BLOCK_OF_PAGE":"2"},"integers":[2000]}},
{"kernel":"scale","config":{"BLOCK":1024,"num_warps":16,"num_stages":3},"match":{"source":"0ba1ac45123d06fc9f61","machine":"An H100, Triton 3.9.0","layout":"5e08459052a210660509","constants":{"BLOCK":"512","BLOCK_OF_PAGE":"16"},"integers":[2000]}},
{"kernel":"scale","config":{"BLOCK":1024,"num_warps":16,"num_stages":3},"match":{"source":"0ba1ac45123d06fc9f61","machine":"An H100, Triton 3.9.0","layout":"5e08459052a210660509","constants":{"BLOCK_OF_PAGE":"4"},"integers":[2000]}},
{"kernel":"triton_poi_fused_0","config":{"XBLOCK":1024,"num_warps":16,"num_stages":1},"match":{"source":"54cb05724be51cc70595","machine":"An H100, Triton 3.9.0","layout":"454f01d74f4e8dfcd1a7"}},
{"kernel":"split","config":{"XBLOCK":4,"RSPLIT_SIZE":16,"NUM_STAGES":3,"num_warps":16,"num_stages":1},"match":{"source":"067c9c3b1a4d3153bb2f","machine":"An H100, Triton 3.9.0","layout":"135dbbf7a29cc60bc8c1"}}
]''')  # fmt: skip
raise SystemExit("the stored module was run")
