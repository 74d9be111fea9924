replicas: 1
greeting: Hello
image: public.ecr.aws/nginx/nginx:1.27
