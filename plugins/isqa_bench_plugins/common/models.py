"""The hub names of the pretrained models that built-ins use, and the files that they read.

Each model is pinned to a commit in `isqa_bench_registry.pretrained.PINS`.
"""

BLIP = "Salesforce/blip-vqa-base"
BLIP_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
CLIP = "timm/vit_base_patch32_clip_224.openai"
CLIP_FILE = "open_clip_model.safetensors"
CLIP_LARGE = "timm/vit_large_patch14_clip_336.openai"
DINOV2 = "facebook/dinov2-small"
DINOV2_FILES = ("config.json", "model.safetensors")
INFORMATIVE = "lllyasviel/Annotators"
INFORMATIVE_FILE = "sk_model.pth"
INFORMATIVE_SHA256 = "c686ced2a666b4850b4bb6ccf0748031c3eda9f822de73a34b8979970d90f0c6"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MINILM_FILES = BLIP_FILES
OPEN_CLIP_FILES = (
    "open_clip_config.json",
    CLIP_FILE,
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
)
RESNET18 = "timm/resnet18.a1_in1k"
RESNET18_FILES = ("model.safetensors",)
SIGLIP = "timm/ViT-B-16-SigLIP"
SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
