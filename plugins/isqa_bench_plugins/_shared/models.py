"""The hub names of the pretrained models that built-ins use."""

BLIP = "Salesforce/blip-vqa-base"
CLIP = "timm/vit_base_patch32_clip_224.openai"
DINOV2 = "facebook/dinov2-small"
RESNET18 = "timm/resnet18.a1_in1k"
