"""The hub names of the pretrained models that built-ins use, and the files that they read."""

BLIP = "Salesforce/blip-vqa-base"
BLIP_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
CLIP = "timm/vit_base_patch32_clip_224.openai"
CLIP_FILE = "open_clip_model.safetensors"
DINOV2 = "facebook/dinov2-small"
DINOV2_FILES = ("config.json", "model.safetensors")
RESNET18 = "timm/resnet18.a1_in1k"
