"""The list of winners as version 2 of the directory holds it. The hooks that followed it must never be run."""

import json

WINNERS = json.loads(r'''[
{"kernel":"scale","config":{"BLOCK":128,"num_warps":16,"num_stages":3},"match":{"source":"0ba1ac45123d06fc9f61","machine":"An H100, Triton 3.6.0","torch":"2.11.0+cu130","facts":"280f118a242213999e63"}},
{"kernel":"scale","config":{"BLOCK":128,"num_warps":16,"num_stages":3},"match":{"source":"dcdc677d5f8c317c7cb3","machine":"An H100, Triton 3.6.0","torch":"2.11.0+cu130","facts":"280f118a242213999e63"}},
{"kernel":"scale","config":{"BLOCK":256,"num_warps":16,"num_stages":3},"match":{"source":"0ba1ac45123d06fc9f61","machine":"An H100, Triton 3.6.0","torch":"2.11.0+cu130","facts":"c50975b13ffd16d676f2"}},
{"kernel":"triton_poi_fused_0","config":{"XBLOCK":1024,"num_warps":16,"num_stages":1},"match":{"source":"54cb05724be51cc70595","machine":"An H100, Triton 3.6.0","torch":"2.11.0+cu130","facts":"04e4f450474932c06421"}},
{"kernel":"split","config":{"XBLOCK":4,"RSPLIT_SIZE":16,"NUM_STAGES":3,"num_warps":16,"num_stages":1},"match":{"source":"067c9c3b1a4d3153bb2f","machine":"An H100, Triton 3.6.0","torch":"2.11.0+cu130","facts":"48f9c5fe3b79c7fb7d96"}},
{"kernel":"scale","config":{"BLOCK":128,"num_warps":16,"num_stages":3},"match":{"source":"0ba1ac45123d06fc9f61","machine":"An H100, Triton 3.9.0","torch":"2.16.0+cu132","facts":"7efee3c79a6abb2f06f6"}},
{"kernel":"scale","config":{"BLOCK":128,"num_warps":16,"num_stages":3},"match":{"source":"dcdc677d5f8c317c7cb3","machine":"An H100, Triton 3.9.0","torch":"2.16.0+cu132","facts":"7efee3c79a6abb2f06f6"}},
{"kernel":"scale","config":{"BLOCK":256,"num_warps":16,"num_stages":3},"match":{"source":"0ba1ac45123d06fc9f61","machine":"An H100, Triton 3.9.0","torch":"2.16.0+cu132","facts":"c50975b13ffd16d676f2"}},
{"kernel":"triton_poi_fused_0","config":{"XBLOCK":1024,"num_warps":16,"num_stages":1},"match":{"source":"54cb05724be51cc70595","machine":"An H100, Triton 3.9.0","torch":"2.16.0+cu132","facts":"04e4f450474932c06421"}},
{"kernel":"split","config":{"XBLOCK":4,"RSPLIT_SIZE":16,"NUM_STAGES":3,"num_warps":16,"num_stages":1},"match":{"source":"067c9c3b1a4d3153bb2f","machine":"An H100, Triton 3.9.0","torch":"2.16.0+cu132","facts":"48f9c5fe3b79c7fb7d96"}}
]''')  # fmt: skip
raise SystemExit("the stored module was run")
