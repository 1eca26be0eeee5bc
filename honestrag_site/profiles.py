"""The models that each RAG_PROFILE uses, unless a setting names another."""

PROFILE_MODELS = {
    "english": {
        "embedder": "intfloat/e5-small-v2",
        "second_embedder": "sentence-transformers/all-MiniLM-L6-v2",
        "third_embedder": "sentence-transformers/all-mpnet-base-v2",
        "reranker": "cross-encoder/ms-marco-MiniLM-L6-v2",
        "entailment": "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    },
    "multilingual": {
        "embedder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "second_embedder": "off",
        "third_embedder": "off",
        "reranker": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
        "entailment": "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    },
}
